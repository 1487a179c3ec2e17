// What a phone needs to put the page on its home screen. It asks for these without the cookie.

import icons from "./icons.json" with { type: "json" };

const ICONS: Readonly<Record<string, string>> = icons;

function manifest(): object {
  const icon = (src: string, size: number, purpose = "any"): object => (
    { src, sizes: `${size}x${size}`, type: "image/png", purpose }
  );
  return {
    id: "/",
    name: "hail",
    description: "Your agents, from your phone",
    start_url: "/",
    scope: "/",
    display: "standalone",
    background_color: "#f6f5f2",
    theme_color: "#f6f5f2",
    icons: [
      icon("/icon-192.png", 192),
      icon("/icon-512.png", 512),
      icon("/icon-maskable.png", 512, "maskable"),
    ],
  };
}

export function homeScreenResponse(path: string): Response | undefined {
  if (path === "/manifest.json") {
    return Response.json(manifest(), { headers: { "content-type": "application/manifest+json" } });
  }
  const icon = ICONS[path];
  if (icon) return new Response(Uint8Array.fromBase64(icon), { headers: { "content-type": "image/png" } });
}
