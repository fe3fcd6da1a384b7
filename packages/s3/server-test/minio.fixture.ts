import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { expect, vi } from 'vitest';

export const CREDENTIALS = { accessKeyId: 'testkey', secretAccessKey: 'testsecret' };

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** A loopback port that was open a moment ago. */
export async function closedPort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

export function refuse(response, status, code, more = '') {
  response.writeHead(status, { 'content-type': 'application/xml' });
  response.end(`<Error><Code>${code}</Code><Message>The test refuses.</Message>${more}</Error>`);
  return 'answered';
}

/** Passes requests on, and logs them. `hooks.onRequest` may return 'answered', or 'cut' to break off the body. */
function proxyTo(port, hooks, log) {
  return createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    log.push({ method, url, range: headers.range });
    const fate = await hooks.onRequest?.(incoming, response);
    if (fate === 'answered') return void incoming.resume();
    const outgoing = request({ host: '127.0.0.1', port, method, path: url, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      answer.on('error', () => response.destroy());
      if (fate !== 'cut') answer.pipe(response);
      else answer.once('data', (chunk) => response.write(chunk.subarray(0, 10), () => response.destroy()));
    });
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing).on('error', () => response.destroy());
  });
}

/** Starts MinIO on loopback, and points this process's AWS settings, all of them, at a proxy before it. */
export async function startMinio() {
  const folder = mkdtempSync(join(tmpdir(), 'minio-'));
  const port = await closedPort();
  const args = ['server', join(folder, 'data'), '--address', `127.0.0.1:${port}`, '--certs-dir', folder, '--quiet'];
  const minio = spawn(process.env.MINIO, args, {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: {
      HOME: folder,
      MINIO_ROOT_USER: CREDENTIALS.accessKeyId,
      MINIO_ROOT_PASSWORD: CREDENTIALS.secretAccessKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
    },
  });
  const exited = once(minio, 'exit');
  const [hooks, log] = [{}, []];
  // On a busy machine, closing idle connections would race with the next request.
  const proxy = Object.assign(proxyTo(port, hooks, log), { keepAliveTimeout: 0 });
  async function stop() {
    proxy.close().closeAllConnections();
    minio.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  }

  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${await listen(proxy)}`,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: join(folder, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none'),
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    MILLRACE_S3_PATH_STYLE: 'true',
  });
  const endpoint = `http://127.0.0.1:${port}`;
  const client = new S3({
    endpoint,
    credentials: CREDENTIALS,
    region: 'us-east-1',
    forcePathStyle: true,
    maxAttempts: 6,
  });
  const isReady = async () => expect((await client.listBuckets()).$metadata.httpStatusCode).toBe(200);
  await vi.waitFor(isReady, { timeout: 120_000, interval: 200 }).catch(async (error) => {
    await stop();
    throw error;
  });

  let buckets = 0;
  async function bucket() {
    const Bucket = `bucket-${++buckets}`;
    await client.createBucket({ Bucket });
    return {
      url: (key) => `s3://${Bucket}/${key}`,
      put: (Key, Body) => client.putObject({ Bucket, Key, Body: Buffer.from(Body) }),
      get: async (Key) => Buffer.from(await (await client.getObject({ Bucket, Key })).Body.transformToByteArray()),
      keys: async () => ((await client.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key),
      uploads: async () => (await client.listMultipartUploads({ Bucket })).Uploads ?? [],
    };
  }
  return { bucket, hooks, log, stop };
}
