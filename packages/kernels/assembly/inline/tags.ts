// The first byte of a value in the codec's form.

export const TAG_NULL = 1;
export const TAG_INT32 = 3;
export const TAG_FLOAT64 = 4;
export const TAG_STRING = 5;
export const TAG_BOOLEAN = 6;
export const TAG_BIGINT = 7;
export const TAG_ARRAY = 10;
export const TAG_OBJECT = 11;
