/* keystore.h - the keys and values that PMI clients publish. */
#pragma once

/* Copies both. A later value replaces an earlier one. */
void keystore_put(const char *key, const char *value);

/* NULL for an unknown key. Valid until the key is put again. */
const char *keystore_get(const char *key);
