package inbox

// Clipped reports whether the note at path was saved from the web.
func Clipped(path string, src []byte) bool { return clippingSource(path, src) != "" }
