/** An image or a PDF that goes with a message. */
export interface Attachment {
  /** As the caller gave it. */
  readonly name: string;
  /** Such as `image/png` or `application/pdf`. */
  readonly mediaType: string;
  readonly base64: string;
}
