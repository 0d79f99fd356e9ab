package rules

// `run --all -- apply` cannot see that saved plans destroy, and would remove the cluster before the app.
func upstreamDestroyedFirst(f Facts) string {
	saves := f.SavesPlan() && f.Destroys() && !f.OrdersDestroy
	applies := f.Planned != nil && f.Planned.Destroys && !f.OwnArgs.On("destroy")
	if !f.ManyUnits || !saves && !applies {
		return ""
	}
	return "saved destroy plans would be applied upstream first. Use `unitguard plan --destroy` or `run --all -- destroy`."
}
