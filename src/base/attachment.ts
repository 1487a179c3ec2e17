/** An image or a PDF that goes with a message. */
export interface Attachment {
  /** As the caller gave it. */
  readonly name: string;
  /** Such as `image/png` or `application/pdf`. */
  readonly mediaType: string;
  readonly base64: string;
}

/** An attachment with what names it in the journal and in an approval. Both figures are those of the file itself. */
export interface HashedAttachment extends Attachment {
  readonly sha256: string;
  readonly bytes: number;
}

export const ATTACHMENT_KINDS = ["image", "pdf"] as const;
export type AttachmentKind = (typeof ATTACHMENT_KINDS)[number];

/** For one message. In base64 that fits every large provider's request, and the event in which a program echoes it. */
export const ATTACHMENT_BYTES = 10 * 1024 * 1024;
export const MOST_ATTACHMENTS = 20;

export function kindOf({ mediaType }: Pick<Attachment, "mediaType">): AttachmentKind {
  return mediaType === "application/pdf" ? "pdf" : "image";
}

/** For an error that says what context may be. */
export const CONTEXT_KINDS = "text, PNG, JPEG, GIF, WebP and PDF";
