"""The defence lab: variants and defences, trained, attacked and compared."""
