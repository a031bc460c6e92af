package vault

import "errors"

// ErrReadOnly marks the refusal of a write while the vault is another
// machine's to write.
var ErrReadOnly = errors.New("this somora only searches")

// SetReadOnly has every later write to the vault refused with reason, which
// should wrap [ErrReadOnly]; nil allows writes again. A write that has begun is
// finished, so that no text is lost.
func (v *Vault) SetReadOnly(reason error) { v.readOnly.Store(&reason) }

// Writable is [Vault.Check] for a caller that means to write. Every write asks it.
func (v *Vault) Writable() error {
	if reason := v.readOnly.Load(); reason != nil && *reason != nil {
		return *reason
	}
	return v.Check()
}
