// What the extension imports from pi. deno.json maps the package's name here, for the type check alone.

export declare const VERSION: string;
export declare function getAgentDir(): string;
