export { default } from "../rollback.js";
