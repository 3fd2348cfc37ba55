# shellcheck shell=bash disable=SC2154  # setup.sh sets $root, and emscripten.sh sets $wasm.
# Sourced after emscripten.sh: builds duel's web page.

page=$root/examples/duel/web

# Run scripts/web-package first. The page uses that package, and borrows its tools.
build_page() {
  build_wasm small duel_page
  rm -rf "$page/node_modules"
  mkdir -p "$page/node_modules" "$page/src/generated"
  cp "$wasm/small/examples/duel/web/duel_page.wasm" "$page/src/generated/duel.wasm"
  ln -s "$root/bindings/web" "$page/node_modules/rollback-netcode"
  ln -s "$root"/bindings/web/node_modules/{.bin,@types,playwright-core,vite} "$page/node_modules"
  (cd "$page" && npx vite build --base ./ --logLevel error)
}
