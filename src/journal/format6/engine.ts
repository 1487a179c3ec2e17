export const ENGINE_TABLES = "";
