package config

// Has reports whether the file holds a key, such as "web.search.provider".
func (c *Config) Has(key string) bool {
	_, ok := c.lines[key]
	return ok
}
