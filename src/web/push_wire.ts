// What the daemon says to the page and its service worker about alerts. Like wire.ts, it imports nothing.

/** A push, once the browser has decrypted it. */
export type PushedAlert = {
  readonly title: string;
  readonly body: string;
  /** What a tap opens, as `#/cards/ID`. */
  readonly route: string;
  /** A later alert with the same tag takes this one's place. */
  readonly tag: string;
};

export interface AlertSettings {
  /** hail's public VAPID key, in base64url. */
  readonly key: string;
  /** Whether the person has turned alerts on for this device. */
  readonly isOn: boolean;
  /** Absent while they are off, or if the push service has dropped the subscription. */
  readonly endpoint?: string;
  readonly isTextShown: boolean;
  /** Why the last push failed. */
  readonly problem?: string;
}

export interface StandingAlerts {
  /** Of the alerts that are still worth a tap. */
  readonly tags: readonly string[];
}
