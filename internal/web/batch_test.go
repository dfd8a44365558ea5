package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"foldin/internal/recommend"
)

func TestBatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var trips, version atomic.Int64
		b := batcher[string]{fetch: func(_ context.Context, ids []string) (values []string, err error) {
			trips.Add(1)
			for _, id := range ids {
				values = append(values, fmt.Sprint(id, "@", version.Load()))
			}
			if time.Sleep(time.Millisecond); slices.Contains(ids, "bad") {
				return nil, errors.New("bad key")
			}
			return values, nil
		}}
		var callers sync.WaitGroup
		expect := func(id, want string) {
			callers.Go(func() {
				if got, err := b.get(t.Context(), id); got != want || (err != nil) != (want == "") {
					t.Errorf("%s: got %q and %v, want %q", id, got, err, want)
				}
			})
		}

		// Those who come after a change never share a trip that left before it.
		expect("a", "a@0")
		synctest.Wait()
		version.Add(1)
		for i := range 1000 {
			expect(fmt.Sprint(i), fmt.Sprint(i, "@1"))
		}
		expect("a", "a@1")
		if callers.Wait(); trips.Load() != 3 {
			t.Errorf("1,002 reads took %d trips, want 3", trips.Load())
		}

		expect("a", "a@1")
		synctest.Wait()
		expect("bad", "")
		expect("good", "good@1")
		callers.Wait()
	})
}

func TestSharedRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads, cost, fault := 0, time.Millisecond, error(nil)
		m := newSharedRead(func(context.Context) (int, error) {
			time.Sleep(cost)
			reads++
			return reads, fault
		}, time.Minute)
		expect := func(why string, after time.Duration, key string, want int) {
			time.Sleep(after)
			if got, _ := m.get(t.Context(), key); got != want {
				t.Errorf("%s: got reading %d, want %d", why, got, want)
			}
		}
		expect("at first", 0, "a", 1)
		expect("within a second", 900*time.Millisecond, "a", 1)
		expect("after a second", 200*time.Millisecond, "a", 2)
		cost = 2 * time.Second
		expect("another key", 0, "b", 3)
		expect("a costly reading lasts", 15*time.Second, "b", 3)
		fault = errors.New("down")
		expect("but not for ever", 5*time.Second, "b", 4)
		expect("a failure is not kept", 0, "b", 5)
	})
}

func FuzzRequest(f *testing.F) {
	f.Add("player_id=a%2Fb&k=3&exclude=x&market=us", `{"k":3,"exclude":[7,"x"],"category":"Slots"}`)
	f.Add("k=-1&k=%zz", `{"k":1e9,"exclude":[null]} x`)
	f.Fuzz(func(t *testing.T, query, body string) {
		check := func(q recommend.Query, err error) {
			if refused, ok := errors.AsType[*apiError](err); err != nil && (!ok || refused.status >= 500) {
				t.Errorf("bad input gave %#v", err)
			}
			if err == nil && (q.Size < 0 || q.Size > recommend.MaxListSize || slices.Contains(q.Exclude, "")) {
				t.Errorf("took %+v", q)
			}
		}
		p := parseParams(&http.Request{URL: &url.URL{RawQuery: query}})
		p.id("player_id", false)
		check(p.query(takesOffset|takesPlayed|takesGames, p.flag("explain")), p.done())

		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		var n narrowing
		if err := readBody(r, &n); err != nil {
			check(recommend.Query{}, err)
		} else {
			check(n.query(false))
		}
	})
}
