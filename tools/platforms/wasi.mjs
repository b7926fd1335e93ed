// Runs a wasm32-wasip1 program on node. It sees the environment, and the folders that $WASI_FOLDERS lists.
import { readFile } from "node:fs/promises";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const folders = (process.env.WASI_FOLDERS ?? "").split(":").filter(Boolean);
const preopens = Object.fromEntries(folders.map((folder) => [folder, folder]));
const wasi = new WASI({ version: "preview1", args, env: process.env, preopens, returnOnExit: true });

// An old wasi-libc, such as Debian 12's, lacks these. Later ones answer in the same way: there are no threads.
const ENOTSUP = 58;
const env = {};
for (const name of ["attr_init", "attr_setstacksize", "attr_destroy"]) env[`pthread_${name}`] = () => 0;
for (const name of ["create", "join", "detach"]) env[`pthread_${name}`] = () => ENOTSUP;

const { instance } = await WebAssembly.instantiate(await readFile(args[0]), { ...wasi.getImportObject(), env });
process.exitCode = wasi.start(instance);
