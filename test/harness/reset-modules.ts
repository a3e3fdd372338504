import { vi } from "vitest";

// Runs before each test file, so that the project's module state is fresh. Packages in node_modules stay loaded.
vi.resetModules();
