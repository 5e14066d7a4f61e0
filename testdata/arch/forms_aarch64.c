/* Forms that compiled code seldom has, for comparison with objdump. They are never run. */
__asm__(".arch armv8.8-a+memtag+sve2+mops\n"
	".text\n"
	"forms:\n"
	"ldrsb w1, [x2, #-3]!; ldrsh x1, [sp], #6; ldrsw x1, [x2, w3, sxtw #2]; strb wzr, [x2, w3, uxtw]\n"
	"ldtr x1, [x2, #8]; sttrh w1, [x2]; ldur q1, [x2, #-16]; str h1, [x2, #6]; ldr b1, [x2, x3]\n"
	"ldpsw x1, x2, [x3], #8; ldnp q1, q2, [x3, #64]; stnp w1, w2, [x3, #-8]; ldp s1, s2, [sp, #8]!\n"
	"ldr x1, forms; ldrsw x1, forms; ldr q1, forms; prfm pldl1keep, forms; adr x1, forms\n"
	"prfm pstl2strm, [x1, #64]; prfum pldl1keep, [x1, #-1]; prfm pldl3keep, [x1, x2, lsl #3]\n"
	"ldxrb w1, [x2]; ldaxp x1, x2, [x3]; stlxr w1, x2, [x3]; stxp w1, w2, w3, [x4]\n"
	"ldar x1, [x2]; stlrh w1, [x2]; ldlar w1, [x2]; ldapr x1, [x2]; ldaprb w1, [x2]\n"
	"ldapursh x1, [x2, #-2]; stlur w1, [x2, #4]; ldraa x1, [x2, #-8]; ldrab x1, [x2, #16]!\n"
	"casal x1, x2, [x3]; casb w1, w2, [x3]; caspl x2, x3, x4, x5, [x6]; swpah w1, w2, [x3]\n"
	"ldaddal x1, x2, [x3]; stclr w1, [x2]; ldeorb w1, w2, [x3]; ldsetl x1, x2, [x3]\n"
	"ldumax w1, w2, [x3]; stsminlh w1, [x2]\n"
	"ld1 {v30.16b-v31.16b}, [x1], #32; st4 {v0.4s-v3.4s}, [x1], x2; ld3 {v1.8b-v3.8b}, [x1]\n"
	"ld1 {v1.d}[1], [x1]; st2 {v1.h-v2.h}[5], [x1], #4; ld4r {v1.2d-v4.2d}, [x1]\n"
	"dc zva, x1; dc civac, x1; stg x1, [x2, #32]; stz2g x1, [x2], #32; ldg x1, [x2, #16]\n"
	"stgp x1, x2, [x3, #32]!; irg x1, sp; addg x1, x2, #16, #1; subp x1, x2, x3\n"
	"cpyfp [x0]!, [x1]!, x2!; cpyfm [x0]!, [x1]!, x2!; cpyfe [x0]!, [x1]!, x2!\n"
	"setp [x0]!, x1!, x2; setm [x0]!, x1!, x2; sete [x0]!, x1!, x2\n"
	"ld1b z1.b, p0/z, [x1]; ld1sw z1.d, p0/z, [x1, x2, lsl #2]; st1d z1.d, p0, [x1, #2, mul vl]\n"
	"ld3w {z1.s-z3.s}, p0/z, [x1]; ld1d z1.d, p0/z, [x1, z2.d]; st1w z1.s, p0, [z2.s, #4]\n"
	"ldr z1, [x1]; str p1, [sp, #1, mul vl]; ld1rw z1.s, p0/z, [x1, #4]\n"
	"cntb x1; incw x2; addvl sp, sp, #-1; rdvl x3, #1; cntp x4, p0, p1.b; incp x5, p0.b\n"
	"lastb w6, p0, z1.s; clasta x7, p0, x7, z1.d; whilelo p0.b, x1, x2; dup z1.d, x1\n"
	"paciasp; autiasp; xpaclri; bti c; pacia x1, x2; autdzb x1; xpaci x1; pacga x1, x2, x3\n"
	"retaa; retab; braa x1, x2; brabz x1; blraa x1, sp; blraaz x1; blr x30; eret\n"
	"mrs x1, tpidr_el0; mrs x1, tpidr_el1; mrs x1, sp_el0; mrs x1, cntvct_el0; msr tpidr_el0, x1\n"
	"fmov x1, v2.d[1]; fmov v1.d[1], x2; fmov h1, w2; fcvtzs x1, d2, #4; ucvtf s1, w2, #3\n"
	"smov x1, v2.h[1]; mov v1.s[1], w2; mov v1.d[1], v2.d[0]; dup v1.2d, x2; fjcvtzs w1, d2\n"
	"crc32cx w1, w2, x3; rmif x1, #1, #2; setf8 w1; sbcs x1, x2, x3; extr x1, x2, x3, #4\n"
	"brk #1; hlt #2; udf #3; svc #0\n");

int main(void)
{
	return 0;
}
