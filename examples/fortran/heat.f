C     One explicit step of the heat equation, as an older code has it.
C     It knows nothing of Selvedge. UL and UH are the bounds of U, VL
C     and VH those of V, and LO and HI those of the points to compute.
      SUBROUTINE HEAT(U, UL, UH, V, VL, VH, LO, HI, R, PEAK)
      IMPLICIT NONE
      INTEGER UL(3), UH(3), VL(3), VH(3), LO(3), HI(3), I, J, K
      DOUBLE PRECISION U(UL(1):UH(1), UL(2):UH(2), UL(3):UH(3))
      DOUBLE PRECISION V(VL(1):VH(1), VL(2):VH(2), VL(3):VH(3))
      DOUBLE PRECISION R, PEAK, AROUND
      PEAK = -HUGE(PEAK)
      DO K = LO(3), HI(3)
        DO J = LO(2), HI(2)
          DO I = LO(1), HI(1)
            AROUND = U(I-1,J,K) + U(I+1,J,K) + U(I,J-1,K) + U(I,J+1,K)
     &             + U(I,J,K-1) + U(I,J,K+1)
            V(I,J,K) = U(I,J,K) + R * (AROUND - 6 * U(I,J,K))
            PEAK = MAX(PEAK, V(I,J,K))
          END DO
        END DO
      END DO
      END
