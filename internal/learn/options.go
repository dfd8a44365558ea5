package learn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"foldin/internal/model"
)

// Pins are the settings that the user has fixed. The JSON names are those of
// model.Settings.
type Pins struct {
	Model          string         `json:"model"`
	Factors        *int           `json:"factors"`
	Regularization *float64       `json:"regularization"`
	Iterations     *int           `json:"iterations"`
	LearningRate   *float64       `json:"learning_rate"`
	Confidence     string         `json:"confidence"`
	Alpha          *float64       `json:"alpha"`
	Unit           *float64       `json:"unit"`
	Quantile       *float64       `json:"quantile"`
	Drop           *bool          `json:"drop"`
	Smoothing      *float64       `json:"smoothing"`
	Focus          *float64       `json:"focus"`
	Weights        *model.Weights `json:"weights"` // from a file only
	Seed           *uint64        `json:"seed"`
}

// Choice fixes settings directly and through a file. A pin wins over the file.
type Choice struct {
	Pins
	Settings string // path of a JSON file of Pins
}

// Options steer Retrain. The zero value leaves everything to it.
type Options struct {
	Choice
	Budget      time.Duration // rough limit on the search for settings
	AllowShrink bool          // publish even if much of the data has gone
	AllowWorse  bool          // publish even if the lists are clearly worse
}

// Exact returns the settings that c fixes, with defaults for the rest.
func (c Choice) Exact(defaultKind string) (model.Settings, error) {
	p, err := c.pins()
	if err != nil {
		return model.Settings{}, err
	}
	s := p.apply(model.Defaults(cmp.Or(p.Model, defaultKind)))
	return s, s.Check()
}

// CheckUsedBy names a flag that would have no effect on any of the given models.
// The settings are for the kind that c names, or for all if it names none.
func (c Choice) CheckUsedBy(models ...string) error {
	p, err := c.pins()
	if err != nil {
		return err
	}
	if p.Model != "" {
		if !slices.Contains(models, p.Model) {
			return fmt.Errorf("the settings are for %s, which is not among the models: %s", p.Model, strings.Join(models, ", "))
		}
		models = []string{p.Model}
	}
	used := func(s model.Setting) bool {
		return slices.ContainsFunc(models, func(kind string) bool { return model.KindNamed(kind).Uses(s) })
	}
	for _, s := range c.pinned() {
		if !used(s) {
			users := model.KindNames(func(k model.Kind) bool { return k.Uses(s) })
			return fmt.Errorf("--%s is a setting of %s, and not of %s", s, strings.Join(users, ", "), strings.Join(models, ", "))
		}
	}
	if c.Quantile != nil && !used(model.SettingConfidence) && (p.Drop == nil || !*p.Drop) {
		return fmt.Errorf("%s does not weigh time, so --quantile needs --drop", strings.Join(model.KindNames(func(k model.Kind) bool {
			return k.Uses(model.SettingQuantile) && slices.Contains(models, k.Name)
		}), ", "))
	}
	return nil
}

// pins returns the file's settings, overlaid with the flags.
func (c Choice) pins() (Pins, error) {
	if c.Settings == "" {
		return c.Pins, nil
	}
	data, err := os.ReadFile(c.Settings)
	if err != nil {
		return Pins{}, err
	}
	var f Pins
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&f); err != nil {
		return Pins{}, fmt.Errorf("%s: %w", c.Settings, err)
	}
	return Pins{
		Model: cmp.Or(c.Model, f.Model), Factors: cmp.Or(c.Factors, f.Factors),
		Regularization: cmp.Or(c.Regularization, f.Regularization), Iterations: cmp.Or(c.Iterations, f.Iterations),
		LearningRate: cmp.Or(c.LearningRate, f.LearningRate), Confidence: cmp.Or(c.Confidence, f.Confidence),
		Alpha: cmp.Or(c.Alpha, f.Alpha), Unit: cmp.Or(c.Unit, f.Unit), Quantile: cmp.Or(c.Quantile, f.Quantile),
		Drop: cmp.Or(c.Drop, f.Drop), Smoothing: cmp.Or(c.Smoothing, f.Smoothing),
		Focus: cmp.Or(c.Focus, f.Focus), Weights: cmp.Or(c.Weights, f.Weights), Seed: cmp.Or(c.Seed, f.Seed),
	}, nil
}

// pinned returns the settings that p fixes, sorted by name.
func (p Pins) pinned() []model.Setting {
	given := map[model.Setting]bool{
		model.SettingFactors: p.Factors != nil, model.SettingRegularization: p.Regularization != nil,
		model.SettingIterations: p.Iterations != nil, model.SettingLearningRate: p.LearningRate != nil,
		model.SettingConfidence: p.Confidence != "", model.SettingAlpha: p.Alpha != nil, model.SettingUnit: p.Unit != nil,
		model.SettingQuantile: p.Quantile != nil, model.SettingDrop: p.Drop != nil,
		model.SettingSmoothing: p.Smoothing != nil, model.SettingFocus: p.Focus != nil, model.SettingWeights: p.Weights != nil,
	}
	maps.DeleteFunc(given, func(_ model.Setting, given bool) bool { return !given })
	return slices.Sorted(maps.Keys(given))
}

// apply returns s with the pinned settings put in.
func (p Pins) apply(s model.Settings) model.Settings {
	s.Confidence = cmp.Or(p.Confidence, s.Confidence)
	pin(&s.Factors, p.Factors)
	pin(&s.Regularization, p.Regularization)
	pin(&s.Iterations, p.Iterations)
	pin(&s.LearningRate, p.LearningRate)
	pin(&s.Alpha, p.Alpha)
	pin(&s.Unit, p.Unit)
	pin(&s.Quantile, p.Quantile)
	pin(&s.Drop, p.Drop)
	pin(&s.Smoothing, p.Smoothing)
	pin(&s.Focus, p.Focus)
	pin(&s.Weights, p.Weights)
	pin(&s.Seed, p.Seed)
	return s
}

func pin[T any](setting, value *T) {
	if value != nil {
		*setting = *value
	}
}
