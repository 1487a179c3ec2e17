/** From this column of a bundled line on: the function, file and line of the source. */
export type SourcePlace = readonly [column: number, place: string];

/** By the name of a bundled file, and then by its line. `tools/source_places.ts` fills this in the bundle. */
export const SOURCE_PLACES: Readonly<Record<string, readonly (readonly SourcePlace[])[]>> = {};
