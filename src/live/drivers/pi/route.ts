import type { RouteCheck } from "../../route_check.ts";

export const checkPiRoute: RouteCheck = ({ isInstalled }) =>
  isInstalled ? undefined : "hail's extension is not installed. Run: hail install pi";
