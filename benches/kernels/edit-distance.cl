// The Levenshtein distance from each word to one pattern. A zero ends a word.
#define LONGEST 24

__kernel void edit_distance(__global int *distances, __global const char *words,
                            __constant char *pattern, int length)
{
    __global const char *word = words + get_global_id(0) * LONGEST;
    int row[LONGEST + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST && word[i] != 0; i++) {
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            if (word[i] == pattern[j - 1])
                row[j] = diagonal;
            else
                row[j] = 1 + min(diagonal, min(above, row[j - 1]));
            diagonal = above;
        }
    }
    distances[get_global_id(0)] = row[length];
}
