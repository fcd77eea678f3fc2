package leader

// Plan runs do as a submit's placement runs.
func (l *Leader) Plan(do func() error) error { return l.plan(do) }
