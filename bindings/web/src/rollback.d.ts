// Emscripten's loader, which the build puts beside the compiled files.
export default function load(options: { locateFile: () => string }): Promise<unknown>;
