package fetch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// releaseVersion is the last release with a build for Intel Macs.
const (
	releaseVersion = "1.23.2"
	releaseURL     = "https://api.github.com/repos/microsoft/onnxruntime/releases/tags/v" + releaseVersion
)

// extractRelease downloads the build's archive into work, checks it against
// the digest that GitHub publishes, and copies the library to target.
func extractRelease(ctx context.Context, url, work string, b build, target string, report Report) error {
	var release struct {
		Assets []struct {
			Name, Digest string
			URL          string `json:"browser_download_url"`
		}
	}
	if err := (source{url: url}).decode(ctx, &release); err != nil {
		return err
	}
	for _, asset := range release.Assets {
		if asset.Name != b.asset {
			continue
		}
		sum, ok := strings.CutPrefix(asset.Digest, "sha256:")
		if !ok {
			return fmt.Errorf("no SHA-256 digest is published for %s", b.asset)
		}
		archive := filepath.Join(work, b.asset)
		if _, err := (source{url: asset.URL}).save(ctx, archive, runtimeTitle, report); err != nil { //nolint:bodyclose // save has closed it
			return err
		}
		if err := verify(archive, sha256.New(), sum); err != nil {
			return err
		}
		return unpack(archive, strings.TrimSuffix(b.asset, path.Ext(b.asset))+"/"+b.inAsset, target)
	}
	return fmt.Errorf("the release has no %s", b.asset)
}
