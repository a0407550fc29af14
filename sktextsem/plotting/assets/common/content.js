// The data that Python embedded in the page, as gzipped JSON in Base64.

function decodeBase64(text) {
  // Browsers from 2025 on have this, which is several times faster.
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function unpack(node) {
  const bytes = decodeBase64(node.textContent);
  node.remove();
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return await new Response(stream).json();
}

export const content = await unpack(document.getElementById("content"));
