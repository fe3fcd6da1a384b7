import { MillraceError } from '@millrace/core';

/** An object or a prefix, spelled as the SDK's commands take it. */
export interface Location {
  readonly Bucket: string;
  readonly Key: string;
}

/** The key is taken as it is written, as the AWS command line takes it: `%20`, `?` and `#` are not decoded. */
export function parseLocation(url: string): Location {
  const [, Bucket, Key = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url) ?? [];
  if (Bucket !== undefined) return { Bucket, Key };
  // The URL is not repeated, since what is wrong with it may be a password.
  const message = 'An S3 URL is s3://bucket/key. Credentials and an endpoint go in the AWS settings, not in the URL.';
  throw new MillraceError('BAD_OPTION', message);
}

export function urlOf({ Bucket, Key }: Location): string {
  return `s3://${Bucket}/${Key}`;
}

/** What the keys in a folder begin with. */
export function prefixOf({ Key }: Location): string {
  return Key === '' || Key.endsWith('/') ? Key : `${Key}/`;
}
