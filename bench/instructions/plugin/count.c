// A plugin for qemu-user that counts the instructions of its guest. At each call of
// getppid on arm64 it prints how many have run since the last one.
//
// Debian does not ship qemu-plugin.h, so the few names that it needs are declared here.
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

struct block;
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t, void (*)(uint64_t, unsigned, int64_t, int64_t));

int qemu_plugin_version = 1; // that of QEMU 7 and 8

constexpr int64_t getppid_on_arm64 = 173;
static atomic_size_t instructions;

static void executed(unsigned, void *size) {
	atomic_fetch_add_explicit(&instructions, (size_t)size, memory_order_relaxed);
}

static void translated(uint64_t, struct block *block) {
	qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void called(uint64_t, unsigned, int64_t number, int64_t) {
	if (number == getppid_on_arm64) {
		dprintf(1, "%zu\n", atomic_exchange(&instructions, 0));
	}
}

int qemu_plugin_install(uint64_t id, const void *, int, char **) {
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, called);
	return 0;
}
