package attach

import (
	"bytes"
	"image"
	"image/jpeg"
	"slices"
	"testing"
)

func TestAPhotoOnItsSideIsTurned(t *testing.T) {
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, image.NewGray(image.Rect(0, 0, 64, 32)), nil); err != nil {
		t.Fatal(err)
	}
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	content, err := Open(t.Context(), "a.jpg", slices.Concat(plain.Bytes()[:2], []byte(exif), plain.Bytes()[2:], make([]byte, MaxImage)))
	if err != nil {
		t.Fatal(err)
	}
	if size, err := jpeg.DecodeConfig(bytes.NewReader(content.Image.Data)); err != nil || size.Width != 32 || size.Height != 64 {
		t.Errorf("%+v, %v", size, err)
	}
}
