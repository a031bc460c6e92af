package builder

import "github.com/somora/somora/agents/tool"

// ErrRefused is [tool.ErrRefused].
var ErrRefused = tool.ErrRefused
