package model_test

import (
	"testing"

	"foldin/internal/model"
)

func TestEveryKindSearchesOnlyValidValuesOfSettingsThatItUses(t *testing.T) {
	for _, kind := range model.Kinds {
		for _, a := range kind.Search {
			for _, value := range []float64{a.Low, a.High} {
				s := model.Defaults(kind.Name).With(a.Setting, value)
				if err := s.Check(); err != nil || s.Get(a.Setting) != value || !kind.Uses(a.Setting) {
					t.Errorf("%s with %s at %g is %+v: %v", kind.Name, a.Setting, value, s, err)
				}
			}
		}
	}
}

func TestAModelHoldsExactlyThePartsOfItsKind(t *testing.T) {
	for _, fitted := range kinds {
		for _, claimed := range kinds {
			m := small(t, fitted)
			m.Kind, m.Settings = claimed, model.Defaults(claimed).With(model.SettingFactors, 3)
			if err := m.Check(); (err == nil) != (fitted == claimed) {
				t.Errorf("%s that claims to be %s: %v", fitted, claimed, err)
			}
		}
	}
}
