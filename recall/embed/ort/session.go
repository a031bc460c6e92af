package ort

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"
)

// Element types, as ONNX numbers them.
const (
	typeFloat = 1
	typeInt64 = 7
)

// Session is a loaded model. Any number of goroutines may run it at once.
type Session struct {
	Inputs, Outputs []string

	lib    *Library
	handle uintptr
}

// Open loads the model at path.
func (l *Library) Open(path string) (*Session, error) {
	var options uintptr
	if err := l.try(createSessionOptions, uintptr(unsafe.Pointer(&options))); err != nil {
		return nil, err
	}
	defer l.release(releaseSessionOptions, options)
	if err := errors.Join(
		l.try(setIntraOpNumThreads, options, 1),
		// Memory patterns are cached for each input length, and texts have hundreds.
		l.try(disableMemPattern, options),
		// On a CPU, this fused operator takes several times as long as its parts.
		l.try(addSessionConfigEntry, options,
			uintptr(unsafe.Pointer(cString("optimization.disable_specified_optimizers"))), uintptr(unsafe.Pointer(cString("SkipLayerNormFusion")))),
	); err != nil {
		return nil, err
	}
	s := &Session{lib: l}
	defer trimHeap()
	if err := l.try(createSession, l.env, uintptr(cPath(path)), options, uintptr(unsafe.Pointer(&s.handle))); err != nil {
		return nil, err
	}
	var inErr, outErr error
	s.Inputs, inErr = s.names(sessionGetInputCount, sessionGetInputName)
	s.Outputs, outErr = s.names(sessionGetOutputCount, sessionGetOutputName)
	if err := errors.Join(inErr, outErr); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) names(count, name function) ([]string, error) {
	var n uintptr
	if err := s.lib.try(count, s.handle, uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, err
	}
	names := make([]string, n)
	for i := range n {
		var p uintptr
		if err := s.lib.try(name, s.handle, i, s.lib.allocator, uintptr(unsafe.Pointer(&p))); err != nil {
			return nil, err
		}
		names[i] = goString(pointer[byte](p))
		if err := s.lib.try(allocatorFree, s.lib.allocator, p); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Run feeds the model one non-empty row for each of s.Inputs, as a batch of
// one, and hands the named output to use. The values are valid only in use.
func (s *Session) Run(rows [][]int64, output string, use func(values []float32)) error {
	l := s.lib
	var pinned runtime.Pinner
	defer pinned.Unpin()
	names, tensors := make([]*byte, len(rows)+1), make([]uintptr, len(rows))
	for i, name := range slices.Concat(s.Inputs, []string{output}) {
		names[i] = cString(name)
		pinned.Pin(names[i])
	}
	for i, row := range rows {
		pinned.Pin(&row[0])
		shape := [2]int64{1, int64(len(row))}
		if err := l.try(createTensorWithDataAsOrtValue, l.memory, uintptr(unsafe.Pointer(&row[0])), uintptr(8*len(row)),
			uintptr(unsafe.Pointer(&shape)), 2, typeInt64, uintptr(unsafe.Pointer(&tensors[i]))); err != nil {
			return err
		}
		defer l.release(releaseValue, tensors[i])
	}
	var result uintptr
	if err := l.try(run, s.handle, 0, uintptr(unsafe.Pointer(&names[0])), uintptr(unsafe.Pointer(unsafe.SliceData(tensors))), uintptr(len(rows)),
		uintptr(unsafe.Pointer(&names[len(rows)])), 1, uintptr(unsafe.Pointer(&result))); err != nil {
		return err
	}
	defer l.release(releaseValue, result)
	values, err := l.floats(result)
	if err != nil {
		return fmt.Errorf("output %s: %w", output, err)
	}
	use(values)
	return nil
}

func (l *Library) floats(tensor uintptr) ([]float32, error) {
	var info, count, data uintptr
	var elementType int32
	if err := l.try(getTensorTypeAndShape, tensor, uintptr(unsafe.Pointer(&info))); err != nil {
		return nil, err
	}
	defer l.release(releaseTensorTypeAndShapeInfo, info)
	if err := errors.Join(
		l.try(getTensorElementType, info, uintptr(unsafe.Pointer(&elementType))),
		l.try(getTensorShapeElementCount, info, uintptr(unsafe.Pointer(&count))),
		l.try(getTensorMutableData, tensor, uintptr(unsafe.Pointer(&data))),
	); err != nil {
		return nil, err
	}
	if elementType != typeFloat {
		return nil, errors.New("its values are not 32-bit floats")
	}
	return unsafe.Slice(pointer[float32](data), count), nil
}

// Close frees the model. No run may be in progress.
func (s *Session) Close() {
	s.lib.release(releaseSession, s.handle)
	trimHeap()
}
