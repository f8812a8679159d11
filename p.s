	.file	"<string>"
	.section	.ltext,"axl",@progbits
	.globl	_ZN6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE
	.type	_ZN6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE,@function
_ZN6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE:
	pushq	%rbp
	pushq	%r15
	pushq	%r14
	pushq	%r13
	pushq	%r12
	pushq	%rbx
	subq	$136, %rsp
	cmpq	$0, 272(%rsp)
	movq	%rdi, -40(%rsp)
	jle	.LBB0_16
	movq	272(%rsp), %rdx
	movabsq	$-6148914691236517205, %rax
	xorl	%esi, %esi
	mulxq	%rax, %rax, %rax
	shrq	$2, %rax
	leaq	(%rax,%rax), %rcx
	leaq	(%rcx,%rcx,2), %rcx
	cmpq	%rcx, %rdx
	setne	%sil
	addq	%rax, %rsi
	je	.LBB0_16
	movq	352(%rsp), %r15
	movq	368(%rsp), %rcx
	movq	360(%rsp), %r10
	movq	296(%rsp), %r14
	movq	280(%rsp), %r13
	movl	$2, %r8d
	movl	$1, %r9d
	leaq	-8(%r15), %rdx
	movl	%edx, %eax
	andl	$15, %eax
	movq	%rdx, %rdi
	shrq	$4, %rdi
	cmpq	$1, %rax
	movq	%rdx, %rax
	sbbq	$-1, %rdi
	imulq	%rdx, %rcx
	addq	336(%rsp), %rcx
	imulq	224(%rsp), %rax
	imulq	440(%rsp), %rdx
	xorl	%r12d, %r12d
	movq	%rdi, -24(%rsp)
	movl	$3, %edi
	addq	192(%rsp), %rax
	addq	408(%rsp), %rdx
	movq	%rcx, -32(%rsp)
	movq	272(%rsp), %rcx
	movq	%rax, -16(%rsp)
	movq	%rdx, -8(%rsp)
	movl	$4, %edx
	leaq	-1(%rcx), %rax
	movl	$5, %ecx
	movq	%rax, (%rsp)
.LBB0_3:
	movq	(%rsp), %rax
	movq	%rsi, 48(%rsp)
	movq	%r9, 8(%rsp)
	movq	%r8, 16(%rsp)
	movq	%rdi, 24(%rsp)
	movq	%rdx, 32(%rsp)
	movq	%rcx, 40(%rsp)
	movq	%r12, -48(%rsp)
	cmpq	%rax, %r9
	movq	%rax, %rsi
	cmovlq	%r9, %rsi
	cmpq	%rax, %r8
	movq	%rax, %r9
	cmovlq	%r8, %r9
	cmpq	%rax, %rdi
	movq	%rax, %r8
	movq	%rsi, -88(%rsp)
	leaq	2(%r12), %rsi
	cmovlq	%rdi, %r8
	cmpq	%rax, %rdx
	movq	%rax, %rdi
	movq	%r9, -80(%rsp)
	cmovlq	%rdx, %rdi
	cmpq	%rax, %rcx
	movq	%rax, %rdx
	movq	%r8, -72(%rsp)
	cmovlq	%rcx, %rdx
	movq	%r12, %rcx
	orq	$1, %rcx
	movq	%rdi, -64(%rsp)
	cmpq	%rcx, %rax
	movq	%rdx, -56(%rsp)
	leaq	3(%r12), %rdx
	cmovlq	%rax, %rcx
	cmpq	%rsi, %rax
	cmovlq	%rax, %rsi
	cmpq	%rdx, %rax
	movq	%rcx, -96(%rsp)
	movq	%rsi, -104(%rsp)
	cmovlq	%rax, %rdx
	leaq	4(%r12), %rsi
	cmpq	%rsi, %rax
	movq	%rdx, -112(%rsp)
	leaq	5(%r12), %rdx
	cmovlq	%rax, %rsi
	cmpq	%rdx, %rax
	cmovlq	%rax, %rdx
	movq	%rsi, -120(%rsp)
	movq	%rdx, -128(%rsp)
	cmpq	$9, %r15
	jl	.LBB0_9
	movq	-48(%rsp), %r9
	movq	216(%rsp), %rcx
	movq	192(%rsp), %rax
	movq	-96(%rsp), %rbx
	movq	-104(%rsp), %rsi
	movq	-112(%rsp), %r8
	movq	-120(%rsp), %r15
	movq	-128(%rsp), %r12
	movq	272(%rsp), %rdi
	movq	%r9, %rdx
	imulq	%rcx, %rdx
	movq	%r15, %rbp
	movq	%r12, %r11
	addq	%rax, %rdx
	movq	%rdx, 128(%rsp)
	movq	%rbx, %rdx
	imulq	%rcx, %rdx
	addq	%rax, %rdx
	movq	%rdx, 120(%rsp)
	movq	%rsi, %rdx
	imulq	%rcx, %rdx
	addq	%rax, %rdx
	movq	%rdx, 112(%rsp)
	movq	%r8, %rdx
	imulq	%rcx, %rdx
	addq	%rax, %rdx
	movq	%rdx, 104(%rsp)
	movq	%r15, %rdx
	imulq	%rcx, %rdx
	addq	%rax, %rdx
	movq	%rdx, 96(%rsp)
	movq	%r12, %rdx
	imulq	%rcx, %rdx
	movq	408(%rsp), %rcx
	addq	%rax, %rdx
	movq	432(%rsp), %rax
	movq	%rdx, 88(%rsp)
	movq	%r9, %rdx
	imulq	%rax, %rdx
	imulq	%rax, %rbp
	imulq	%rax, %r11
	addq	%rcx, %rdx
	addq	%rcx, %rbp
	addq	%rcx, %r11
	movq	%rdx, 80(%rsp)
	movq	%rbx, %rdx
	imulq	%rax, %rdx
	sarq	$63, %rbx
	andq	%rdi, %rbx
	addq	-88(%rsp), %rbx
	addq	%rcx, %rdx
	movq	%rdx, 72(%rsp)
	movq	%rsi, %rdx
	imulq	%rax, %rdx
	sarq	$63, %rsi
	andq	%rdi, %rsi
	addq	-80(%rsp), %rsi
	addq	%rcx, %rdx
	movq	%rdx, 64(%rsp)
	movq	%r8, %rdx
	imulq	%rax, %rdx
	movq	%r8, %rax
	sarq	$63, %rax
	movq	%r15, %r8
	sarq	$63, %r8
	andq	%rdi, %rax
	andq	%rdi, %r8
	addq	-72(%rsp), %rax
	addq	-64(%rsp), %r8
	addq	%rcx, %rdx
	movq	%r12, %rcx
	sarq	$63, %rcx
	movq	-24(%rsp), %r12
	movq	%rdx, 56(%rsp)
	movq	%r9, %rdx
	sarq	$63, %rdx
	andq	%rdi, %rcx
	addq	-56(%rsp), %rcx
	andq	%rdi, %rdx
	movq	288(%rsp), %rdi
	addq	%r9, %rdx
	imulq	%rdi, %rdx
	imulq	%rdi, %rbx
	imulq	%rdi, %rsi
	imulq	%rdi, %rax
	imulq	%rdi, %r8
	imulq	%rdi, %rcx
	xorl	%edi, %edi
.LBB0_5:
	movq	%rdi, %r9
	imulq	224(%rsp), %r9
	movq	128(%rsp), %r15
	vmovups	(%r15,%r9), %ymm0
	vmovups	32(%r15,%r9), %ymm6
	movq	120(%rsp), %r15
	vmovups	(%r15,%r9), %ymm1
	vmovups	32(%r15,%r9), %ymm7
	movq	112(%rsp), %r15
	vmovups	(%r15,%r9), %ymm2
	vmovups	32(%r15,%r9), %ymm8
	movq	104(%rsp), %r15
	vmovups	(%r15,%r9), %ymm3
	vmovups	32(%r15,%r9), %ymm9
	movq	96(%rsp), %r15
	vmovups	(%r15,%r9), %ymm4
	vmovups	32(%r15,%r9), %ymm10
	movq	88(%rsp), %r15
	vmovups	(%r15,%r9), %ymm5
	vmovups	32(%r15,%r9), %ymm11
	testq	%r13, %r13
	jle	.LBB0_8
	movq	%rdi, %r9
	imulq	368(%rsp), %r9
	movq	264(%rsp), %r15
	addq	336(%rsp), %r9
.LBB0_7:
	vmovups	(%r9), %ymm12
	vmovups	32(%r9), %ymm13
	vbroadcastss	(%r15,%rdx), %ymm14
	vbroadcastss	(%r15,%rcx), %ymm15
	addq	%r10, %r9
	vfmadd231ps	%ymm13, %ymm14, %ymm6
	vfmadd231ps	%ymm14, %ymm12, %ymm0
	vbroadcastss	(%r15,%rbx), %ymm14
	vfmadd231ps	%ymm13, %ymm15, %ymm11
	vfmadd231ps	%ymm12, %ymm15, %ymm5
	vfmadd231ps	%ymm13, %ymm14, %ymm7
	vfmadd231ps	%ymm14, %ymm12, %ymm1
	vbroadcastss	(%r15,%rsi), %ymm14
	vfmadd231ps	%ymm13, %ymm14, %ymm8
	vfmadd231ps	%ymm14, %ymm12, %ymm2
	vbroadcastss	(%r15,%rax), %ymm14
	vfmadd231ps	%ymm13, %ymm14, %ymm9
	vfmadd231ps	%ymm14, %ymm12, %ymm3
	vbroadcastss	(%r15,%r8), %ymm14
	addq	%r14, %r15
	decq	%r13
	vfmadd231ps	%ymm13, %ymm14, %ymm10
	vfmadd231ps	%ymm14, %ymm12, %ymm4
	jne	.LBB0_7
.LBB0_8:
	movq	%rdi, %r9
	imulq	440(%rsp), %r9
	movq	80(%rsp), %r15
	movq	56(%rsp), %r13
	addq	$16, %rdi
	decq	%r12
	vmovups	%ymm6, 32(%r15,%r9)
	vmovups	%ymm0, (%r15,%r9)
	movq	72(%rsp), %r15
	vmovups	%ymm7, 32(%r15,%r9)
	vmovups	%ymm1, (%r15,%r9)
	movq	64(%rsp), %r15
	vmovups	%ymm8, 32(%r15,%r9)
	vmovups	%ymm2, (%r15,%r9)
	vmovups	%ymm9, 32(%r13,%r9)
	vmovups	%ymm3, (%r13,%r9)
	movq	280(%rsp), %r13
	vmovups	%ymm10, 32(%rbp,%r9)
	vmovups	%ymm4, (%rbp,%r9)
	vmovups	%ymm11, 32(%r11,%r9)
	vmovups	%ymm5, (%r11,%r9)
	jg	.LBB0_5
.LBB0_9:
	movq	352(%rsp), %r15
	movq	-48(%rsp), %r12
	testb	$15, %r15b
	je	.LBB0_15
	movq	-96(%rsp), %rbp
	movq	-104(%rsp), %r11
	movq	-112(%rsp), %rbx
	movq	-120(%rsp), %r15
	movq	216(%rsp), %r9
	movq	-128(%rsp), %r8
	movq	%r12, %rax
	movq	%rbp, %rcx
	movq	%r11, %rdx
	movq	%rbx, %rsi
	movq	%r15, %rdi
	imulq	%r9, %rax
	imulq	%r9, %rcx
	imulq	%r9, %rdx
	imulq	%r9, %rsi
	imulq	%r9, %rdi
	imulq	%r9, %r8
	movq	-16(%rsp), %r9
	vmovups	(%r9,%rax), %ymm5
	vmovups	(%r9,%rcx), %ymm4
	vmovups	(%r9,%rdx), %ymm3
	vmovups	(%r9,%rsi), %ymm2
	vmovups	(%r9,%rdi), %ymm1
	vmovups	(%r9,%r8), %ymm0
	testq	%r13, %r13
	jle	.LBB0_11
	movq	%rbp, %rcx
	movq	-128(%rsp), %rbp
	movq	272(%rsp), %r9
	movq	%r11, %rdx
	movq	%rbx, %rsi
	sarq	$63, %rcx
	sarq	$63, %rdx
	sarq	$63, %rsi
	sarq	$63, %r15
	movq	288(%rsp), %rdi
	movq	%r12, %rax
	sarq	$63, %rax
	movq	-32(%rsp), %r11
	movq	264(%rsp), %rbx
	movq	%rbp, %r8
	sarq	$63, %r8
	andq	%r9, %rcx
	andq	%r9, %rdx
	andq	%r9, %rsi
	addq	-88(%rsp), %rcx
	andq	%r9, %r15
	addq	-80(%rsp), %rdx
	addq	-72(%rsp), %rsi
	addq	-64(%rsp), %r15
	andq	%r9, %rax
	andq	%r9, %r8
	addq	-56(%rsp), %r8
	addq	%r12, %rax
	movq	%r13, %r9
	imulq	%rdi, %rax
	imulq	%rdi, %rcx
	imulq	%rdi, %rdx
	imulq	%rdi, %rsi
	imulq	%rdi, %r15
	imulq	%rdi, %r8
.LBB0_13:
	vmovups	(%r11), %ymm6
	vbroadcastss	(%rbx,%rcx), %ymm8
	vbroadcastss	(%rbx,%rdx), %ymm9
	vbroadcastss	(%rbx,%rax), %ymm7
	addq	%r10, %r11
	vfmadd231ps	%ymm8, %ymm6, %ymm4
	vbroadcastss	(%rbx,%rsi), %ymm8
	vfmadd231ps	%ymm9, %ymm6, %ymm3
	vbroadcastss	(%rbx,%r15), %ymm9
	vfmadd231ps	%ymm7, %ymm6, %ymm5
	vfmadd231ps	%ymm8, %ymm6, %ymm2
	vbroadcastss	(%rbx,%r8), %ymm8
	vfmadd231ps	%ymm9, %ymm6, %ymm1
	addq	%r14, %rbx
	decq	%r9
	vfmadd231ps	%ymm8, %ymm6, %ymm0
	jne	.LBB0_13
	jmp	.LBB0_14
.LBB0_11:
	movq	-128(%rsp), %rbp
.LBB0_14:
	movq	432(%rsp), %rcx
	movq	-8(%rsp), %rdx
	movq	%r12, %rax
	movq	352(%rsp), %r15
	imulq	%rcx, %rax
	imulq	%rcx, %rbp
	vmovups	%ymm5, (%rdx,%rax)
	movq	-96(%rsp), %rax
	imulq	%rcx, %rax
	vmovups	%ymm4, (%rdx,%rax)
	movq	-104(%rsp), %rax
	imulq	%rcx, %rax
	vmovups	%ymm3, (%rdx,%rax)
	movq	-112(%rsp), %rax
	imulq	%rcx, %rax
	vmovups	%ymm2, (%rdx,%rax)
	movq	-120(%rsp), %rax
	imulq	%rcx, %rax
	vmovups	%ymm1, (%rdx,%rax)
	vmovups	%ymm0, (%rdx,%rbp)
.LBB0_15:
	movq	40(%rsp), %rcx
	movq	32(%rsp), %rdx
	movq	24(%rsp), %rdi
	movq	16(%rsp), %r8
	movq	8(%rsp), %r9
	movq	48(%rsp), %rax
	addq	$6, %r12
	addq	$6, %rcx
	addq	$6, %rdx
	addq	$6, %rdi
	addq	$6, %r8
	addq	$6, %r9
	leaq	-1(%rax), %rsi
	cmpq	$1, %rax
	jg	.LBB0_3
.LBB0_16:
	movq	-40(%rsp), %rax
	movq	$0, (%rax)
	xorl	%eax, %eax
	addq	$136, %rsp
	popq	%rbx
	popq	%r12
	popq	%r13
	popq	%r14
	popq	%r15
	popq	%rbp
	vzeroupper
	retq
.Lfunc_end0:
	.size	_ZN6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE, .Lfunc_end0-_ZN6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE

	.type	_ZN08NumbaEnv6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE,@object
	.comm	_ZN08NumbaEnv6tercet7network8products11add_productB2v2B66c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAQ4s_2fqErM2IZKIKUpsIgmAA_3d_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE,8,8
	.type	_ZN08NumbaEnv5numba7cpython8builtins6ol_min12_3clocals_3e4implB2v3B52c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAw4hWsFpNAA_3d_3dE15StarArgUniTupleIxLi2EE,@object
	.comm	_ZN08NumbaEnv5numba7cpython8builtins6ol_min12_3clocals_3e4implB2v3B52c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsBAw4hWsFpNAA_3d_3dE15StarArgUniTupleIxLi2EE,8,8
	.type	_ZN08NumbaEnv6tercet7network8products9_add_tileB2v4B68c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsCAQUQzVBF6jCIJo8Y_2fVAIplYFFNAE_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE8UniTupleIxLi6EEx28Vector_28float32_20x_2016_29,@object
	.comm	_ZN08NumbaEnv6tercet7network8products9_add_tileB2v4B68c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsCAQUQzVBF6jCIJo8Y_2fVAIplYFFNAE_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE8UniTupleIxLi6EEx28Vector_28float32_20x_2016_29,8,8
	.type	_ZN08NumbaEnv6tercet7network8products9_add_tileB2v5B68c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsCAQUQzVBF6jCIJo8Y_2fVAIplYFFNAE_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE8UniTupleIxLi6EEx27Vector_28float32_20x_208_29,@object
	.comm	_ZN08NumbaEnv6tercet7network8products9_add_tileB2v5B68c8tJTIeFIjxB2IKSgI4CrvQCk0Z4yRYcWsCAQUQzVBF6jCIJo8Y_2fVAIplYFFNAE_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1A7mutable7alignedE8UniTupleIxLi6EEx27Vector_28float32_20x_208_29,8,8
	.section	".note.GNU-stack","",@progbits
