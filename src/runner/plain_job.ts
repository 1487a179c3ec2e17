export { plainJob } from "./job.ts";
