package web_test

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

var pictures = flag.String("pictures", "", "folder in which the browser tests leave screenshots and PDFs")

func (b *tab) save(name string, data []byte, err error) {
	b.t.Helper()
	must(b.t, err)
	must(b.t, os.WriteFile(filepath.Join(*pictures, name), data, 0o600))
}

// picture saves the whole page, under -pictures.
func (b *tab) picture(name string) {
	if *pictures != "" {
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.save(name+".png", png, err)
	}
}

// emulatePaper lays the page out as it would be printed on A4, inside margins of 14 mm.
func (b *tab) emulatePaper() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(688, 1016))
	b.emulateMedia("print")
}

// emulateMedia also turns animations off, as a card that is sliding may lie anywhere.
func (b *tab) emulateMedia(media string) {
	b.t.Helper()
	still := []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: still})
	must(b.t, err)
}

// print saves the page on A4, under -pictures.
func (b *tab) print(name string) {
	if *pictures != "" {
		pdf, err := chromedp.Call(b.ctx, page.PrintToPDF, page.PrintToPDFParams{PaperWidth: 8.27, PaperHeight: 11.69})
		b.save(name+".pdf", pdf.Data, err)
	}
}
