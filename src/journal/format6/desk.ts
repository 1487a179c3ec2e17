export const DESK_TABLES = "";
