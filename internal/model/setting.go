package model

// Setting names a field of Settings, as its flag does.
type Setting string

// The settings that some kinds use and others do not.
const (
	SettingFactors        Setting = "factors"
	SettingRegularization Setting = "regularization"
	SettingIterations     Setting = "iterations"
	SettingLearningRate   Setting = "learning-rate"
	SettingConfidence     Setting = "confidence"
	SettingAlpha          Setting = "alpha"
	SettingUnit           Setting = "unit"
	SettingQuantile       Setting = "quantile"
	SettingDrop           Setting = "drop"
	SettingSmoothing      Setting = "smoothing"
	SettingFocus          Setting = "focus"
	SettingWeights        Setting = "weights"
)

// field points at a setting that a search can move. Naming any other is a bug.
func (s *Settings) field(name Setting) any {
	switch name {
	case SettingFactors:
		return &s.Factors
	case SettingRegularization:
		return &s.Regularization
	case SettingIterations:
		return &s.Iterations
	case SettingLearningRate:
		return &s.LearningRate
	case SettingConfidence:
		return &s.Confidence
	case SettingAlpha:
		return &s.Alpha
	case SettingSmoothing:
		return &s.Smoothing
	case SettingFocus:
		return &s.Focus
	}
	panic("no search can move the setting " + name)
}

// Get returns a setting that a search can move, as a number. The confidence
// rule's form is 1 for Log and 2 for Linear, so that a step of 2 switches it.
func (s Settings) Get(name Setting) float64 {
	switch field := s.field(name).(type) {
	case *int:
		return float64(*field)
	case *float64:
		return *field
	}
	return map[string]float64{Log: 1, Linear: 2}[s.Confidence]
}

// With returns s with one setting changed to a value such as Get returns.
func (s Settings) With(name Setting, value float64) Settings {
	switch field := s.field(name).(type) {
	case *int:
		*field = int(value)
	case *float64:
		*field = value
	case *string:
		*field = map[float64]string{1: Log, 2: Linear}[value]
	}
	return s
}
