import type { Services } from "../calls/services.ts";
import type { HumanSettings } from "../config/human.ts";

/** The outside world, for reaching the person. */
export interface HumanServices extends Omit<Services, "config"> {
  readonly settings: HumanSettings;
}
