// Statements that are rejected, and that one mistake gives one message.

// ==
int jumps(int n, float f)
{
    break; // error: not inside a loop or a switch
    switch (n) { default: continue; } // error: not inside a loop
    case 1: ; // error: not inside a switch
    switch (n) { case 1: case 0 ... 2: ; } // error: duplicate case value 1
    switch (n) { default: default: ; } // error: multiple default
    switch (n) { case n: ; } // error: integer constant expression
    switch (f) { case 1: ; } // error: must be an integer
    goto nowhere; // error: undeclared label 'nowhere'
    goto inside; // error: into a statement expression
    ({ inside: n++; });
    again: again: ; // error: redefinition of label
    __asm__("" : "=r"(n + 1)); // error: not an lvalue
    return; // error: must return a value
}
void nothing(void) { return 1; } // error: cannot return a value

// ==
flaot first(int n) { return n; } // error: unknown type name 'flaot'
struct broken { int a b; int c; }; // error: expected ';'
kernel void goes_on(struct broken s)
{
    vector3 v = { 1, 2, 3 }; // error: unknown type name 'vector3'
    v.x = first(s.c);
    int a = missing + 1; // error: undeclared identifier 'missing'
    a = missing;
    if (a +) { // error: expected an expression
        a = s.d; // error: no member named 'd'
    } else a = ; // error: expected an expression
    for (int i = 0; i < limit; i++) // error: undeclared identifier 'limit'
        a += i;
    int list[] = { 1, 2 3 }; // error: expected '}'
    a = (1; // error: expected ')'
    a++ } // error: expected ';'
} // error: unmatched
int last(void) { return absent(); } // error: undeclared function 'absent'
