import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "src/generated", "**/*.js"] },
  js.configs.recommended,
  { files: ["src/**", "tools/**"], extends: [ts.configs.strictTypeChecked] },
  { files: ["test/**"], extends: [ts.configs.strict] },
  { files: ["src/**", "tools/**"], languageOptions: { parserOptions: { projectService: true } } },
);
