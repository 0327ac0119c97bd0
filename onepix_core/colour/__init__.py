"""The car-colour study (habr.com/post/422689): labels, a recogniser, and its evaluation."""
