package main

func plan([]string) (bool, error)  { return false, nil }
func apply([]string) (bool, error) { return false, nil }
