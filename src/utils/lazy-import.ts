let importQueue: Promise<unknown> = Promise.resolve();

/**
 * Returns a memoized loader for a dynamic import. All loaders share one queue: pi's module loader caches a module
 * before it has been evaluated, so a concurrent import of it, or of a module that depends on it, sees no exports.
 */
export function createLazyImport<Module>(importModule: () => Promise<Module>): () => Promise<Module> {
  let modulePromise: Promise<Module> | undefined;
  return () => {
    if (!modulePromise) {
      modulePromise = importQueue.then(importModule);
      // A failed import is retried by the next call.
      importQueue = modulePromise.catch(() => {
        modulePromise = undefined;
      });
    }
    return modulePromise;
  };
}
