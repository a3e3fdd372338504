import * as fc from "fast-check";
import { expect, test } from "vitest";
import { allocateProportionally } from "../../src/accounting/allocation.ts";

test("allocations have the exact total and are within 1 of their proportion", async () => {
  const weightsArbitrary = fc.array(fc.integer({ min: 1, max: 1e6 }), { minLength: 1 });
  const property = fc.property(fc.nat(1e7), weightsArbitrary, (total, weights) => {
    const [allocations, totalWeight] = [allocateProportionally(total, weights), weights.reduce((a, b) => a + b)];
    expect(allocations.reduce((a, b) => a + b)).toBe(total);
    const errors = allocations.map((value, index) => Math.abs(value - (total * weights[index]) / totalWeight));
    expect(Math.max(...errors)).toBeLessThan(1.001);
  });
  await fc.assert(property, { seed: 3 });
});
