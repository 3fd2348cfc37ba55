export { default } from "../../../bindings/web/eslint.config.js";
