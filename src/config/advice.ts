export { adviceEnforcement, consultsInAdvice } from "./agent.ts";
