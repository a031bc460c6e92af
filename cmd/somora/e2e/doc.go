// Package e2e tests the built program from outside, as a process that can be
// killed. It holds only tests; package rig is their harness.
package e2e
