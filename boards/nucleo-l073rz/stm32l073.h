/* The registers that this board uses, named as in RM0367 and the ARMv6-M manual. */
#ifndef FS_STM32L073_H
#define FS_STM32L073_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

#define SYST_CSR REGISTER(0xE000E010U)
#define SYST_CSR_ENABLE (1U << 0)
#define SYST_CSR_TICKINT (1U << 1)
#define SYST_CSR_CLKSOURCE (1U << 2)
#define SYST_RVR REGISTER(0xE000E014U)
#define SYST_CVR REGISTER(0xE000E018U)
#define NVIC_ISER REGISTER(0xE000E100U)
#define SCB_AIRCR REGISTER(0xE000ED0CU)
#define SCB_AIRCR_VECTKEY (0x05FAU << 16)
#define SCB_AIRCR_SYSRESETREQ (1U << 2)

#define USART2_IRQ 28U

#define FLASH_ACR REGISTER(0x40022000U)
#define FLASH_ACR_LATENCY (1U << 0)
#define FLASH_ACR_PRFTEN (1U << 1)

#define PWR_CR REGISTER(0x40007000U)
#define PWR_CR_VOS (3U << 11)
#define PWR_CR_VOS_0 (1U << 11)
#define PWR_CSR REGISTER(0x40007004U)
#define PWR_CSR_VOSF (1U << 4)

#define RCC_CR REGISTER(0x40021000U)
#define RCC_CR_HSION (1U << 0)
#define RCC_CR_HSIRDY (1U << 2)
#define RCC_CR_HSEON (1U << 16)
#define RCC_CR_HSERDY (1U << 17)
#define RCC_CR_HSEBYP (1U << 18)
#define RCC_CR_PLLON (1U << 24)
#define RCC_CR_PLLRDY (1U << 25)
#define RCC_CFGR REGISTER(0x4002100CU)
#define RCC_CFGR_SW_HSI (1U << 0)
#define RCC_CFGR_SW_PLL (3U << 0)
#define RCC_CFGR_SWS (3U << 2)
#define RCC_CFGR_SWS_HSI (1U << 2)
#define RCC_CFGR_SWS_PLL (3U << 2)
#define RCC_CFGR_PLLSRC_HSE (1U << 16)
#define RCC_CFGR_PLLMUL4 (1U << 18)
#define RCC_CFGR_PLLMUL8 (3U << 18)
#define RCC_CFGR_PLLDIV2 (1U << 22)
#define RCC_IOPENR REGISTER(0x4002102CU)
#define RCC_IOPENR_IOPAEN (1U << 0)
#define RCC_IOPENR_IOPBEN (1U << 1)
#define RCC_APB1ENR REGISTER(0x40021038U)
#define RCC_APB1ENR_USART2EN (1U << 17)
#define RCC_APB1ENR_I2C1EN (1U << 21)
#define RCC_APB1ENR_PWREN (1U << 28)
#define RCC_CCIPR REGISTER(0x4002104CU)
#define RCC_CCIPR_I2C1SEL_1 (1U << 13)

#define GPIOA_BASE 0x50000000U
#define GPIOB_BASE 0x50000400U
#define GPIO_MODER(port) REGISTER((port) + 0x00U)
#define GPIO_OTYPER(port) REGISTER((port) + 0x04U)
#define GPIO_OSPEEDR(port) REGISTER((port) + 0x08U)
#define GPIO_PUPDR(port) REGISTER((port) + 0x0CU)
#define GPIO_AFR(port, pin) REGISTER((port) + 0x20U + (pin) / 8U * 4U)

#define USART2_CR1 REGISTER(0x40004400U)
#define USART_CR1_UE (1U << 0)
#define USART_CR1_RE (1U << 2)
#define USART_CR1_TE (1U << 3)
#define USART_CR1_RXNEIE (1U << 5)
#define USART_CR1_TXEIE (1U << 7)
#define USART2_CR3 REGISTER(0x40004408U)
#define USART_CR3_OVRDIS (1U << 12)
#define USART2_BRR REGISTER(0x4000440CU)
#define USART2_ISR REGISTER(0x4000441CU)
#define USART_ISR_RXNE (1U << 5)
#define USART_ISR_TXE (1U << 7)
#define USART2_RDR REGISTER(0x40004424U)
#define USART2_TDR REGISTER(0x40004428U)

#define I2C1_CR1 REGISTER(0x40005400U)
#define I2C_CR1_PE (1U << 0)
#define I2C1_CR2 REGISTER(0x40005404U)
#define I2C_CR2_RD_WRN (1U << 10)
#define I2C_CR2_START (1U << 13)
#define I2C_CR2_NBYTES_Pos 16U
#define I2C_CR2_AUTOEND (1U << 25)
#define I2C1_TIMINGR REGISTER(0x40005410U)
#define I2C1_ISR REGISTER(0x40005418U)
#define I2C_ISR_TXIS (1U << 1)
#define I2C_ISR_RXNE (1U << 2)
#define I2C_ISR_NACKF (1U << 4)
#define I2C_ISR_STOPF (1U << 5)
#define I2C_ISR_TC (1U << 6)
#define I2C_ISR_BERR (1U << 8)
#define I2C_ISR_ARLO (1U << 9)
#define I2C1_ICR REGISTER(0x4000541CU)
#define I2C_ICR_STOPCF (1U << 5)
#define I2C1_RXDR REGISTER(0x40005424U)
#define I2C1_TXDR REGISTER(0x40005428U)

#endif
