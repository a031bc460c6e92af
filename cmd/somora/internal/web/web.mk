WEB = cmd/somora/internal/web

.PHONY: web-tools web-lint web-vendor

# npm is needed only to check the scripts and to renew the vendored library.
web-tools: $(WEB)/node_modules/.installed

$(WEB)/node_modules/.installed: $(WEB)/package.json
	cd $(WEB) && npm install --silent --no-audit --no-fund --ignore-scripts
	touch $@

lint: web-lint

web-lint: web-tools
	cd $(WEB) && node_modules/.bin/tsc && node_modules/.bin/biome check --error-on-warnings

web-vendor: web-tools
	cd $(WEB) && node_modules/.bin/esbuild --bundle --minify --format=esm --log-level=warning \
		--outfile=static/vendor/d3.js < static/vendor/d3.d.ts
	cd $(WEB) && for library in node_modules/d3-*; do \
		node -p "const {name, version} = require('./$$library/package.json'); name + ' ' + version + '\n'" && cat $$library/LICENSE && echo; \
	done > static/vendor/LICENSES.txt
