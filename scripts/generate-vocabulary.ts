// Writes the Bloom filter of o200k_base tokens that the token estimator reads.
import { writeFileSync } from "node:fs";
import ranks from "gpt-tokenizer/bpeRanks/o200k_base";
import { VOCABULARY_PATH } from "../src/accounting/text-features.ts";
import { buildVocabulary } from "../src/accounting/vocabulary.ts";

// The other tokens are byte arrays that are not valid UTF-8.
writeFileSync(VOCABULARY_PATH, buildVocabulary(ranks.filter((token) => typeof token === "string")));
