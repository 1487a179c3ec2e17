export { processExists } from "./processes.ts";
