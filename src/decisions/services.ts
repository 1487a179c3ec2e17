import type { HumanSettings } from "../config/human.ts";
import type { Services } from "../core/services.ts";

/** The outside world, for reaching the person. */
export interface HumanServices extends Omit<Services, "config"> {
  readonly settings: HumanSettings;
}
